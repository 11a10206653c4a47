"""`ui`: Dagster's webserver and daemon."""

import click

from memory_pipeline.cli.base import HOME, command
from memory_pipeline.cli.output import Output
from memory_pipeline.store.home import Home

LOOPBACK = "127.0.0.1"


@command("ui", scope=HOME, opens_home=False)
@click.option("--port", type=click.IntRange(1, 65535), default=3000, show_default=True, help="The port to listen on.")
@click.option("--host", default=LOOPBACK, show_default=True, help="The address to listen on. The UI has no login.")
def ui(folder: str | None, out: Output, port: int, host: str) -> None:
    """Serve the Dagster UI, and run the schedule and the inbox sensor, until Ctrl-C."""
    from memory_pipeline.orchestration.ui_servers import prepare_ui, serve_ui

    home = Home(folder)
    prepare_ui(home, host, port)
    home.close()
    if host not in (LOOPBACK, "localhost", "::1"):
        out.notice(f"The UI has no login: whoever can reach {host} can start runs.")
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    out.result({"url": url}, lambda: out.line(f"Starting Dagster at {url}. Ctrl-C stops it."))
    serve_ui(home, host, port)
