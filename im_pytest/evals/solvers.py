"""Stand-ins for a model: a fixed answer, and a tool call."""

from collections.abc import Callable
from uuid import uuid4

from im_pytest.evals.extra import needs_inspect

with needs_inspect():
    from inspect_ai.model import ChatMessageAssistant, ChatMessageTool, ModelOutput, execute_tools
    from inspect_ai.solver import Generate, Solver, TaskState, solver
    from inspect_ai.tool import ToolCall, ToolDef

__all__ = ["mock_solver_with_output", "run_command"]


@solver
def mock_solver_with_output(output: str) -> Solver:
    """Answers `output` as the model would, without calling one."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        state.output = ModelOutput.from_content(str(state.model), output)
        state.messages.append(state.output.message)
        return state

    return solve


async def run_command(
    state: TaskState, tool: str, command: str, verifier: str | Callable[[str], bool] | None = None
) -> None:
    """In a solver, call one of `state.tools` as a model would: `await run_command(state, "bash", "ls")`.

    `verifier` is text that the output must contain, or a function that must return true for it.
    """
    tools = {definition.name: definition for definition in map(ToolDef, state.tools)}
    if tool not in tools:
        raise AssertionError(f"There is no tool {tool!r} in state.tools, which has {list(tools)}.")
    # Tools differ in what they call it: cmd, command, code.
    first = list(tools[tool].parameters.properties)[:1]
    call = ToolCall(id=uuid4().hex, function=tool, arguments=dict.fromkeys(first, command))
    state.messages.append(ChatMessageAssistant(content="", tool_calls=[call]))
    replies, _ = await execute_tools(state.messages, state.tools)
    state.messages.extend(replies)
    reply = next(message for message in replies if isinstance(message, ChatMessageTool))
    if verifier is None or (verifier in reply.text if isinstance(verifier, str) else verifier(reply.text)):
        return
    wanted = f"contain {verifier!r}" if isinstance(verifier, str) else "satisfy the verifier"
    error = f" The tool reported: {reply.error.message}" if reply.error else ""
    raise AssertionError(f"The output of {command!r} should {wanted} but is {reply.text!r}.{error}")
