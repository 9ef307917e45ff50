"""Each adapter in its real framework, against a scripted model."""

import asyncio
import json
import subprocess
import sys
from types import SimpleNamespace

import agents
import pydantic_ai
import pytest
from deepagents import create_deep_agent
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from pydantic_ai.workspaces.conformance import WorkspaceBackendSuite

from redraft import Workspace
from redraft.integrations import deepagents as for_deepagents
from redraft.integrations import openai_agents as for_openai
from redraft.integrations import pydantic_ai as for_pydantic

agents.set_tracing_disabled(True)

POLICY = {"paths": {"deny": ["denied"], "ask": ["asked.txt"]}}
DAY = [
    ("str_replace", {"file_path": "a.txt", "old_str": "two", "new_str": "2"}),
    ("read_file", {"file_path": "denied/plan.txt"}),
    ("search_files", {"pattern": "hunter"}),
    ("str_replace", {"file_path": "asked.txt", "old_str": "old", "new_str": "new"}),
    ("create_file", {"file_path": "extra.txt", "file_contents": "x"}),
]


@pytest.fixture
def fresh(repo):
    """Opens the session anew, as another process would."""
    (repo.root / "denied").mkdir()
    repo.commit({"asked.txt": "old\n", "denied/plan.txt": "hunter1\n"})
    (repo.root / ".env").write_text("KEY=hunter2\n")
    return lambda: Workspace(repo.root, policy=POLICY).session("s")


def assert_day_lands(repo, model, session):
    assert "error[protected]" in model.results()[1]
    assert not any(secret in json.dumps(model.requests) for secret in ["hunter1", "hunter2"])
    assert [change.path for change in session.undo().changes] == ["extra.txt"]
    session.squash("Land")
    assert repo.git("show", "main:a.txt", "main:asked.txt") == "one\n2\nthree\nfour\nfive\nnew\n"
    assert repo.git("status", "--porcelain") == "?? .env\n"


def run_openai(make_tools, meanwhile):
    async def run():
        paused = await agents.Runner.run(agents.Agent("coder", tools=make_tools()), "Go")
        saved, agent = paused.to_state().to_string(), agents.Agent("coder", tools=make_tools())
        meanwhile()
        state = await agents.RunState.from_string(agent, saved)
        [question] = state.get_interruptions()
        state.approve(question)
        await agents.Runner.run(agent, state)

    asyncio.run(run())


def test_openai_s_function_tools(repo, model, fresh):
    model.script = list(DAY)
    run_openai(lambda: for_openai.function_tools(fresh()), lambda: None)
    assert all(tool["strict"] for tool in model.requests[0]["tools"])
    assert_day_lands(repo, model, fresh())


def test_an_approval_does_not_cover_a_file_that_has_changed_since(repo, model, fresh):
    model.script = [DAY[3]]
    run_openai(lambda: for_openai.function_tools(fresh()), lambda: (repo.root / "asked.txt").write_text("old mine\n"))
    assert (model.results()[0].startswith("error[stale]"), repo.text("asked.txt")) == (True, "old mine\n")


def test_one_response_s_calls_are_made_in_order(repo, fresh):
    async def run():
        tools = {tool.name: tool for tool in for_openai.function_tools(fresh())}
        calls = [("create_file", {"file_path": "n", "file_contents": "0"})]
        calls += [("str_replace", {"file_path": "n", "old_str": str(at), "new_str": str(at + 1)}) for at in range(9)]
        context = SimpleNamespace(tool_call_id="1")
        await asyncio.gather(*(tools[name].on_invoke_tool(context, json.dumps(given)) for name, given in calls))

    asyncio.run(run())
    assert repo.text("n") == "9"


def test_openai_s_patch_editor(repo, model, fresh):
    operations = [
        ("update_file", "a.txt", "@@\n one\n-two\n+2\n"),
        ("delete_file", "denied/plan.txt", None),
        ("create_file", "a.txt", "+lost\n"),
        ("update_file", "a.txt", "@@\n one\n*** Add File: other\n+x\n"),
        ("update_file", "asked.txt", "@@\n-old\n+new\n"),
        ("create_file", "extra.txt", "+x\n"),
    ]
    model.script = [("operation", {"type": kind, "path": path, "diff": diff}) for kind, path, diff in operations]
    run_openai(lambda: [for_openai.apply_patch_tool(fresh())], lambda: None)
    assert "error[already_exists]" in model.results()[2]
    assert_day_lands(repo, model, fresh())


def test_pydantic_ai_s_toolset(repo, model, fresh):
    def run(*prompt, **resumed):
        outputs = [str, pydantic_ai.DeferredToolRequests]
        agent = pydantic_ai.Agent("openai-chat:script", toolsets=[for_pydantic.toolset(fresh())], output_type=outputs)
        return asyncio.run(agent.run(*prompt, **resumed))

    model.script = list(DAY)
    paused = run("Go")
    [(call_id, shown)] = paused.output.metadata.items()
    assert shown["diff"].endswith("-old\n+new\n") and repo.text("asked.txt") == "old\n"
    approved = pydantic_ai.DeferredToolResults(approvals={call_id: True})
    run(message_history=paused.all_messages(), deferred_tool_results=approved)
    assert_day_lands(repo, model, fresh())


class TestPydanticAiBackend(WorkspaceBackendSuite):
    @pytest.fixture
    def anyio_backend(self):
        return "asyncio"

    @pytest.fixture
    def backend(self, fresh):
        return for_pydantic.Backend(fresh())

    async def test_nothing_private_is_listed_or_read(self, backend):
        root = await backend.working_dir()
        assert [entry.name for entry in await backend.list_dir(root)] == ["a.txt", "asked.txt"]
        for path in [".env", "denied/plan.txt", ".git/config", "../.gitconfig"]:
            with pytest.raises(PermissionError):
                await backend.read_bytes(f"{root}/{path}")


def test_deepagents(repo, model, fresh):
    def run(given):
        backend = for_deepagents.Backend(fresh(), ask=True)
        agent = create_deep_agent(
            ChatOpenAI(model="script", use_responses_api=False), backend=backend, checkpointer=saver
        )
        return agent.invoke(given, {"configurable": {"thread_id": "1"}})

    saver = InMemorySaver()
    model.script = [
        ("edit_file", {"file_path": "/a.txt", "old_string": "two", "new_string": "2"}),
        ("read_file", {"file_path": "/denied/plan.txt"}),
        ("read_file", {"file_path": "/.env"}),
        ("grep", {"pattern": "hunter", "output_mode": "content"}),
        ("write_file", {"file_path": "/large_tool_results/1", "content": "x"}),
        ("edit_file", {"file_path": "/asked.txt", "old_string": "old", "new_string": "new"}),
        ("write_file", {"file_path": "/extra.txt", "content": "x"}),
    ]
    [question] = run({"messages": [("user", "Go")]})["__interrupt__"]
    assert question.value["diff"].endswith("-old\n+new\n") and repo.text("asked.txt") == "old\n"
    run(Command(resume=True))
    assert_day_lands(repo, model, fresh())


def test_the_deepagents_backend_keeps_its_contract_and_a_person_s_lines(repo, fresh):
    backend = for_deepagents.Backend(fresh())
    assert [entry["path"] for entry in backend.ls("/").entries] == ["/a.txt", "/asked.txt"]
    assert [entry["path"] for entry in backend.glob("*").matches] == ["/a.txt", "/asked.txt"]
    assert [it.error for it in backend.download_files(["/.env", "/gone"])] == ["permission_denied", "file_not_found"]
    assert backend.write("/d/b.py", "f(x)\nf(x)\n").error is None
    assert backend.grep("f(x", max_count=1).truncated
    assert backend.edit("/d/b.py", "x", "y", replace_all=True).occurrences == 2
    assert backend.read("/d/b.py", 1, 1).file_data["content"] == "f(y)\n"
    (repo.root / "d/b.py").write_text("mine\n")
    assert "stale" in backend.write("/d/b.py", "").error and "approval" in backend.write("/asked.txt", "").error
    assert (backend.delete("/d").error, (repo.root / "d").exists()) == (None, False)


def test_the_core_package_imports_no_framework():
    script = "import sys, redraft.aio, redraft.kedi; sys.exit({'agents', 'pydantic_ai', 'deepagents'} & set(sys.modules) or 0)"
    subprocess.run([sys.executable, "-c", script], check=True)
