import asyncio
import json
import os

from mcp import Client, StdioServerParameters

from tests.helpers import COMMAND


def run_mcp_session(notes, scenario, *options):
    """Start `pumice mcp`, and await `scenario(client, call_tool)`."""

    async def run_client():
        server = StdioServerParameters(
            command=COMMAND[0],
            args=[*COMMAND[1:], "mcp", "--vault", str(notes.root), *options],
            env=dict(os.environ),
        )
        async with Client(server) as client:

            async def call_tool(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                return {"error": result.content[0].text} if result.is_error else result.structured_content

            await scenario(client, call_tool)

    asyncio.run(run_client())


def test_tools_match_the_commands_and_see_file_changes(notes):
    notes.write({"a.md": "A walrus. [[b]]", "b.md": "gecko"})

    async def run_scenario(client, call_tool):
        names = {tool.name for tool in (await client.list_tools()).tools}
        assert names == {"search", "recall", "show", "links", "list", "remember", "supersede"}
        assert await call_tool("search", query="walrus") == notes.run_json("search", "walrus")
        assert await call_tool("recall", question="a walrus?") == notes.run_json("recall", "a walrus?")
        assert await call_tool("show", note="b") == notes.run_json("show", "b")
        notes.write({"b.md": "walrus"})
        assert (await call_tool("search", query="walrus"))["total"] == 2
        record = await call_tool("remember", title="Tusks are long", type="gotcha")
        await call_tool("supersede", id=record["id"], title="Tusks are teeth")
        assert [
            (hit["title"], hit["type"]) for hit in (await call_tool("recall", question="tusks"))["hits"]
        ] == [("Tusks are teeth", "gotcha")]
        assert "decision" in (await call_tool("remember", title="x", type="rumour"))["error"]

    run_mcp_session(notes, run_scenario)


def test_private_notes_and_files_outside_are_invisible(notes, tmp_path):
    (tmp_path / "out.md").write_text("walrus CANARY")
    (notes.root / "link.md").symlink_to(tmp_path / "out.md")
    notes.write(
        {
            ".pumice/config.toml": '[share]\nprivate_paths = ["hr/"]\nprivate_types = ["diary"]',
            "Open.md": '---\nsee: "[[CANARY one]]"\n---\nwalrus [[CANARY one|CANARY label]] ![[CANARY.png]]',
            "HR/CANARY one.md": "walrus [[Open]]", "HR/CANARY.png": "", "CANARY two.md": "---\nType: [Diary]\n---\nwalrus [[Open]]",
        }
    )  # fmt: skip
    secret = notes.run_json("memory", "add", "walrus CANARY", "--sensitivity", "secret")["id"]
    notes.run("moc-generate")
    notes.run("reindex")

    async def run_scenario(client, call_tool):
        results = [
            await call_tool("search", query=query, limit=0)
            for query in ("walrus", "walrsu", "file:md OR file:png", "-zzz", "/c.n/")
        ]
        results += [
            await call_tool("recall", question="walrus"),
            await call_tool("list"),
            await call_tool("remember", title="walrus"),
        ]
        results += [await call_tool(tool, note="Open") for tool in ("show", "links")]
        errors = [
            await call_tool("show", note=name)
            for name in (
                "two",
                "index",
                "Vault MOC",
                "link",
                "../out.md",
                str(tmp_path / "out.md"),
                "_index.yaml",
            )
        ]
        errors += [await call_tool("supersede", id=secret, title="x"), await call_tool("list", folder="HR")]
        assert "canary" not in json.dumps(results + errors).lower() and results[0]["total"] == 1
        assert (
            all("error" in result for result in errors)
            and "Did you" not in (await call_tool("show", note="CANARY on"))["error"]
        )

    async def check_with_private_notes(client, call_tool):
        assert (await call_tool("search", query="canary"))["total"] == 4

    run_mcp_session(notes, run_scenario)
    run_mcp_session(notes, check_with_private_notes, "--include-private")
