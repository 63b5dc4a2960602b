from pathlib import Path

from pydantic_ai import Agent

# OPENAI_BASE_URL=http://127.0.0.1:8787/v1
agent = Agent("openai:gpt-4.1", instructions="Help with the accounts.")


@agent.tool_plain
def create_report(month: str) -> dict[str, str]:
    """Writes a month's sales report."""
    Path("sales.csv").write_text(f"month,sales\n{month},104\n")
    return {"path": "sales.csv"}


@agent.tool_plain
def send_file(path: str) -> dict[str, str]:
    """Sends a file to the user."""
    if not Path(path).exists():
        return {"error": f"There is no {path}."}
    print("Attached:", path)
    return {"status": "sent"}


headers = {"X-Turnguard-Conversation": "ticket-42"}
print(agent.run_sync("I need May's report.", model_settings={"extra_headers": headers}).output)
