"""The program's entry point."""

import sys


def main() -> None:
    # An agent waits for this hook on every prompt, and the command line takes longer to load than the hook to run.
    if sys.argv[1:3] == ["hook", "prompt"]:
        from memory_pipeline.client.prompt_hook import run_alone

        if run_alone(sys.argv[3:]):
            return
    from memory_pipeline.cli import main as command_line

    command_line(prog_name="memory-pipeline")


if __name__ == "__main__":
    main()
