"""How each harness is configured, prompted and asked to use its tools."""

import json
import os
import subprocess
import termios
from contextlib import contextmanager, suppress

PATIENCE = 120


class Harness:
    """One harness in one new repository, with a home of its own."""

    can_ask = False

    def __init__(self, folder, model, path):
        self.repo, self.home, self.model = folder / "repo", folder / "home", model
        for place in self.repo, self.home, folder / "tmp":
            place.mkdir(parents=True)
        self.env = {"PATH": path, "HOME": str(self.home), "TMPDIR": str(folder / "tmp"), "LANG": "C.UTF-8"}
        self.save(self.home / ".gitconfig", "[user]\nname = Tester\nemail = tester@example.com\n")
        self.cwd, self.flags = self.repo, []
        self.configure()

    def save(self, path, text):
        (self.repo / path).parent.mkdir(parents=True, exist_ok=True)
        (self.repo / path).write_text(text if isinstance(text, str) else json.dumps(text))

    def run(self, *command, typed=""):
        where = {"cwd": self.cwd, "env": self.env, "timeout": PATIENCE}
        done = subprocess.run(command, input=typed, capture_output=True, text=True, check=False, **where)
        assert done.returncode == 0, f"{command} gave {done.returncode}: {done.stdout}{done.stderr}"
        return done.stdout

    def redraft(self, *args):
        return json.loads(self.run("redraft", "--json", *args))

    def prompt(self, text, script, resume=False, reject=False):
        """With `reject`, the harness's own permissions turn down the command `touch rejected.txt`."""
        self.model.script = list(script)
        self.run(*self.command(resume, reject), text)
        assert not self.model.script, f"the harness stopped before {self.model.script}"

    @contextmanager
    def host(self, *command):
        """Talks to the harness in JSON lines, as an editor that embeds it would."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
        with subprocess.Popen(["timeout", str(PATIENCE), *command], cwd=self.cwd, env=self.env, **pipes) as child:
            yield (lambda it: print(json.dumps(it), file=child.stdin, flush=True)), map(json.loads, child.stdout)
            child.communicate()


class ClaudeCode(Harness):
    name, package, can_ask = "claude-code", "@anthropic-ai/claude-code@2.1.358", True

    def configure(self):
        self.env |= {"ANTHROPIC_BASE_URL": self.model.url, "ANTHROPIC_API_KEY": "none"}
        self.env |= {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "CLAUDE_CODE_TMPDIR": self.env["TMPDIR"]}

    def command(self, resume, reject):
        allowed = ["Edit", "Write", "mcp__redraft", *["Bash"] * (not reject)]
        return ["claude", "--allowedTools", *allowed, *self.flags, *["--continue"] * resume, "-p"]

    def write(self, path, text):
        return [("Write", {"file_path": str(self.repo / path), "content": text})]

    def edit(self, path, old, new):
        file = {"file_path": str(self.repo / path)}
        return [("Read", file), ("Edit", file | {"old_string": old, "new_string": new})]

    def shell(self, line):
        return [("Bash", {"command": line})]

    def mcp(self, tool, arguments):
        return [("ToolSearch", {"query": f"select:mcp__redraft__{tool}"}), (f"mcp__redraft__{tool}", arguments)]

    def add_server(self):
        self.run("claude", "mcp", "add", "redraft", "--", "redraft", "mcp")

    def add_plugin(self, checkout):
        self.run("claude", "plugin", "marketplace", "add", checkout)
        self.run("claude", "plugin", "install", "redraft@redraft")

    def prompt_and_approve(self, text, script):
        """Says yes to each question, and gives their texts."""
        self.model.script, questions = list(script), []
        streams = ["--verbose", "--input-format", "stream-json", "--output-format", "stream-json"]
        with self.host(*self.command(False, False), *streams, "--permission-prompt-tool", "stdio") as (send, heard):
            send({"type": "user", "message": {"role": "user", "content": text}})
            for message in heard:
                if message["type"] == "result":
                    break
                if message["type"] == "control_request":
                    questions.append(json.dumps(message["request"]))
                    yes = {"action": "accept", "content": {"approve": True}}
                    reply = {"subtype": "success", "request_id": message["request_id"], "response": yes}
                    send({"type": "control_response", "response": reply})
        return questions


class Codex(Harness):
    name, package, can_ask = "codex", "@openai/codex@0.177.3", True

    def configure(self):
        provider = f'{{ name = "script", base_url = "{self.model.url}/v1" }}'
        self.save(self.home / ".codex/config.toml", f'model_provider = "script"\nmodel_providers.script = {provider}\n')

    def command(self, resume, reject):
        if reject:
            self.save(self.home / ".codex/rules/no.rules", 'prefix_rule(pattern = ["touch"], decision = "forbidden")\n')
        trust = ["--sandbox", "workspace-write", "--trust", "--dangerously-bypass-hook-trust"]
        return ["codex", "exec", *self.flags, *trust, *["resume", "--last"] * resume]

    def call(self, tool, arguments):
        return [("exec", f"text(await tools.{tool}({json.dumps(arguments)}))")]

    def patch(self, body):
        return self.call("apply_patch", f"*** Begin Patch\n{body}*** End Patch\n")

    def write(self, path, text):
        return self.patch(f"*** Add File: {self.repo / path}\n" + "".join(f"+{it}\n" for it in text.splitlines()))

    def edit(self, path, old, new):
        return self.patch(f"*** Update File: {self.repo / path}\n@@\n-{old}\n+{new}\n")

    def shell(self, line):
        return self.call("exec_command", {"cmd": line})

    def mcp(self, tool, arguments):
        return self.call(f"mcp__redraft__{tool}", arguments)

    def add_server(self):
        self.run("codex", "mcp", "add", "redraft", "--", "redraft", "mcp")

    def add_plugin(self, checkout):
        self.run("codex", "plugin", "marketplace", "add", checkout)
        self.run("codex", "plugin", "add", "redraft@redraft")

    def prompt_and_approve(self, text, script):
        self.model.script, questions = list(script), []
        with self.host("codex", "app-server") as (send, heard):
            send({"id": "hello", "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}})
            for message in heard:
                method = message.get("method")
                assert "error" not in message, message
                if message.get("id") == "hello":
                    send({"method": "initialized"})
                    send({"id": "thread", "method": "thread/start", "params": {"approvalPolicy": "on-request"}})
                elif message.get("id") == "thread":
                    turn = {"threadId": message["result"]["thread"]["id"], "input": [{"type": "text", "text": text}]}
                    send({"id": "turn", "method": "turn/start", "params": turn})
                elif method == "mcpServer/elicitation/request":
                    questions.append(json.dumps(message["params"]))
                    send({"id": message["id"], "result": {"action": "accept", "content": {"approve": True}}})
                elif method == "turn/completed":
                    break
        return questions


class Gemini(Harness):
    name, package = "gemini", "@google/gemini-cli@0.72.0"

    def configure(self):
        self.env |= {"GOOGLE_GEMINI_BASE_URL": self.model.url, "GEMINI_API_KEY": "none"}
        self.env |= {"GEMINI_CLI_TRUST_WORKSPACE": "true"}
        self.save(self.home / ".gemini/settings.json", {"security": {"auth": {"selectedType": "gemini-api-key"}}})

    def command(self, resume, reject):
        if reject:
            rule = 'toolName = "run_shell_command"\ncommandPrefix = "touch"\ndecision = "deny"\npriority = 900'
            self.save(self.home / ".gemini/policies/no.toml", f"[[rule]]\n{rule}\n")
        return ["gemini", "-m", "gemini-2.5-pro", "--yolo", *self.flags, *["--resume", "latest"] * resume, "-p"]

    def shows_at_a_terminal(self, text, script, wanted):
        self.model.script, screen = list(script), b""
        ours, its = os.openpty()
        termios.tcsetwinsize(its, (50, 200))
        command = ["timeout", "40", *self.command(False, False)[:-1], "-i", text]
        env = self.env | {"TERM": "xterm-256color"}
        with subprocess.Popen(command, cwd=self.cwd, env=env, stdin=its, stdout=its, stderr=its) as child:
            os.close(its)
            with suppress(OSError):
                while wanted.encode() not in screen:
                    screen += os.read(ours, 1 << 16)
            child.terminate()
            os.close(ours)
        return wanted.encode() in screen

    def write(self, path, text):
        return [("write_file", {"file_path": str(self.repo / path), "content": text})]

    def edit(self, path, old, new):
        change = {"instruction": "Change it.", "old_string": old, "new_string": new}
        return [("replace", {"file_path": str(self.repo / path)} | change)]

    def shell(self, line):
        return [("run_shell_command", {"command": line})]

    def mcp(self, tool, arguments):
        return [(f"mcp_redraft_{tool}", arguments)]

    def add_server(self):
        self.run("gemini", "mcp", "add", "redraft", "redraft", "mcp")

    def add_plugin(self, checkout):
        self.run("gemini", "extensions", "install", f"{checkout}/plugins/gemini", "--consent", typed="y\n")


class Opencode(Harness):
    name, package = "opencode", "opencode-ai@1.19.5"

    def configure(self):
        self.env |= {f"OPENCODE_DISABLE_{it}": "1" for it in ("MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")}
        self.env |= {"npm_config_offline": "true"}
        anthropic = {"options": {"baseURL": f"{self.model.url}/v1", "apiKey": "none"}}
        self.settings = {"model": "anthropic/claude-sonnet-4-5", "provider": {"anthropic": anthropic}}

    def command(self, resume, reject):
        permission = {"bash": {"touch *": "deny" if reject else "allow"}}
        self.save(self.home / ".config/opencode/opencode.json", self.settings | {"permission": permission})
        return ["opencode", "run", *["--continue"] * resume]

    def write(self, path, text):
        return [("write", {"filePath": str(self.repo / path), "content": text})]

    def edit(self, path, old, new):
        file = {"filePath": str(self.repo / path)}
        return [("read", file), ("edit", file | {"oldString": old, "newString": new})]

    def shell(self, line):
        return [("bash", {"command": line, "description": "Runs a command."})]

    def mcp(self, tool, arguments):
        return [(f"redraft_{tool}", arguments)]

    def add_server(self):
        self.settings["mcp"] = {"redraft": {"type": "local", "command": ["redraft", "mcp"]}}

    def add_plugin(self, checkout):
        self.redraft("setup", "opencode", "--user")


ALL = [ClaudeCode, Codex, Gemini, Opencode]
