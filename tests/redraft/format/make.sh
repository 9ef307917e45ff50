# Fills project/ and busy/ with everything that Redraft stores, and readies landing/ for a squash. All start as equal repositories.
hook() { echo "{\"session_id\":\"agent\",\"cwd\":\"$PWD\",\"hook_event_name\":\"$1\",$2}" | redraft hook claude-code; }
shell() { hook "$1" "\"tool_name\":\"Bash\",\"tool_use_id\":\"$2\",\"tool_input\":{\"command\":\"$2\"}"; }

redraft session start
redraft session drop
redraft gc --keep-days 0

git init -q --bare ../origin.git
git remote add origin ../origin.git
git clone -q . ../other
(cd ../other && echo theirs | redraft --session theirs create theirs.txt && redraft --session theirs publish ../origin.git)
redraft fetch origin
git remote remove origin
rm -rf ../other ../origin.git .git/FETCH_HEAD

echo landed | redraft create landed.txt
redraft squash -m Land --request-id land
echo '{"file_path": "dropped.txt", "file_contents": "dropped"}' | redraft --session reused call create_file
redraft --session reused undo
redraft --session reused session drop
redraft session start reused
redraft session start apart --isolated
echo apart | redraft -C ../project.sessions/apart create apart.txt

export REDRAFT_SESSION=s
echo early | redraft write .git/config && exit 1
redraft replace a.txt --old two --new 2 --request-id first --actor "Zoë" --turn t1
printf '# ... existing code ...\nfive\n5.5\nsix\n# ... existing code ...\n' | redraft edit a.txt -i 'Add a half' --merger provider
unset MORPH_API_KEY
echo mine >>a.txt
redraft replace a.txt --old three --new 3
redraft undo --request-id undo
redraft redo
redraft delete mixed.cfg
redraft replace dos.txt --old dos --new DOS
redraft delete -r old
redraft delete link
echo odd | redraft create "$(printf 'caf\351 "odd"')" --mode 755
redraft revert 2 a.txt
redraft rollback 9 link
redraft gc

echo KEY=new | redraft write .env && exit 1
redraft move .env plain.txt --approve sensitive
echo "$TOKEN" | redraft create token.txt --approve sensitive
echo ignored | redraft create run.log
git init -q nested
echo nested | redraft create nested/inner.txt
rm -rf nested/.git
echo outside | REDRAFT_WORKSPACE_POLICY=none redraft --root nested create beside.txt
redraft run -- sh -c 'echo denied >denied.txt; echo >.gitignore'
redraft run -- sh -c 'echo cut >cut.txt; kill -9 $PPID' || redraft checkpoint
redraft adopt cut.txt
echo '{"file_path": "seen.txt"}' | redraft call read_file
redraft batch --request-id batch <<'EOF'
[{"tool": "read_file", "arguments": {"file_path": "dos.txt"}}, {"tool": "delete_file", "arguments": {"file_path": "dos.txt"}}]
EOF
redraft comments add a.txt 1 'Why one?'
redraft comments add a.txt 2 'Fine'
redraft comments done 2

unset REDRAFT_SESSION
hook UserPromptSubmit '"prompt":"Tidy up"'
shell PreToolUse finished
echo hooked >hooked.txt
shell PostToolUse finished
shell PreToolUse pending
echo pending >pending.txt
echo meanwhile | redraft --session s create meanwhile.txt

cd ../landing
redraft --session s replace a.txt --old one --new 1

# A day with a person beside the agent, in a tree that is large enough for a scan to need a table.
cd ../busy
mkdir many
for number in $(seq 300); do echo same >"many/$number"; done
git add many
git commit -qm Many
git worktree add -q --detach ../linked
echo 'paths.deny = ["linked.txt"]' >../linked/redraft.toml
redraft -C ../linked session start inner --isolated
sleep 3
hook UserPromptSubmit '"prompt":"First"'
export REDRAFT_SESSION=$(ls .git/redraft/turns)
redraft replace a.txt --old one --new 1
redraft replace a.txt --old five --new 5
redraft replace a.txt --old ten --new 10
redraft disown a.txt --lines 5
echo regret | redraft create regret.txt
redraft undo
echo person >>seen.txt
git commit -qm Person seen.txt
redraft run -- sh -c 'echo scratch >own.log; echo >redraft.toml'
hook Stop '"stop_hook_active":false'
hook UserPromptSubmit '"prompt":"Second"'
