"""The command line. Each command imports what it needs, so that --help is quick."""

import gc
import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Annotated

import typer

from ecofrontier import __version__
from ecofrontier.data.errors import DataError, counted, listing
from ecofrontier.lp.progress import Watcher, watching

app = typer.Typer(
    help="How green and efficient cities and regions are, why, and what each should change.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
StudyFile = Annotated[Path, typer.Argument(metavar="STUDY", help="The study file (.toml).")]
TableFile = Annotated[Path, typer.Argument(metavar="FILE", help="A table: CSV, Excel and so on.")]
Sheet = Annotated[str | None, typer.Option(help="The sheet that holds the data.")]
Encoding = Annotated[str | None, typer.Option(help="Of a text file, such as gbk.")]
Decimal = Annotated[str | None, typer.Option(help="The decimal mark: . or ,")]
HeaderRow = Annotated[int | None, typer.Option(help="The row of column names.")]


@app.callback(invoke_without_command=True)
def _options(version: Annotated[bool, typer.Option("--version", help="Show it.")] = False) -> None:
    if version:
        print(f"ecofrontier {__version__}")
        raise typer.Exit


@app.command()
def demo(
    out: Annotated[Path, typer.Option(help="The folder to write to.")] = Path("ecofrontier-demo"),
    rural: Annotated[bool, typer.Option("--rural", help="Rate rural plans instead.")] = False,
) -> None:
    """Write a simulated example and its study file, then run it."""
    from ecofrontier.study.demo import write_demo

    run(write_demo(out, rural), out)


@app.command()
def init(
    file: TableFile,
    out: Annotated[Path | None, typer.Option(help="By default FILE with .toml.")] = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    header_row: HeaderRow = None,
) -> None:
    """Write a commented study file for a table."""
    from ecofrontier.study.template import write_template

    out = out or file.with_suffix(".toml")
    write_template(
        file, out, sheet=sheet, encoding=encoding, decimal=decimal, header_row=header_row
    )
    print(f"Wrote {out}. Fill in its inputs and outputs, then run it.")


@app.command()
def apply(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A saved model (.efmodel).")],
    file: TableFile,
    out: Annotated[Path | None, typer.Option(help="A .csv or .xlsx file to write.")] = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    header_row: HeaderRow = None,
) -> None:
    """Apply a saved model to the rows of a new file."""
    from ecofrontier.study.applying import apply_model

    out = out or file.with_name(f"{file.stem}-{model.stem}.xlsx")
    table = apply_model(
        model, file, out, sheet=sheet, encoding=encoding, decimal=decimal, header_row=header_row
    )
    print(f"Wrote {counted(len(table), 'row')} to {out}")


@app.command()
def check(study: StudyFile) -> None:
    """Report the problems of a study and its data, and run nothing."""
    from ecofrontier.study.runner import check_study

    sound = check_study(study)
    steps = listing((t.name for t in sound.plan.preparations + sound.plan.tasks), most=30)
    print(f"No problems in {study.name} or its {counted(len(sound.table), 'row')}. Steps: {steps}.")


@app.command()
def run(
    study: StudyFile,
    out: Annotated[
        Path | None, typer.Option(help="The results folder. By default STUDY-results.")
    ] = None,
    scheduler: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="A Dask scheduler whose workers share long steps."),
    ] = None,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Reuse nothing from earlier runs.")
    ] = False,
) -> None:
    """Run a study, and write its report, workbook, tables and figures."""
    out = out or study.with_name(f"{study.stem}-results")
    with _progress_bars():
        from ecofrontier.data.executors import dask_executor
        from ecofrontier.study.runner import run_study

        with nullcontext() if scheduler is None else dask_executor(scheduler) as executor:
            results = run_study(study, out=out, fresh=fresh, executor=executor)
    for name, result in results.items():
        print(f"{name}: {result.name}", *(f"  Note: {note}" for note in result.notes), sep="\n")
    print(f"Open {out / 'report.html'}")


@app.command("app")
def browser_app(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in your browser.")] = True,
) -> None:
    """Set up and run a study in your browser. Nothing leaves this computer."""
    from ecofrontier.data.extras import require_extra

    require_extra("app", "The browser app")
    from ecofrontier.app.server import serve

    serve(port, browser=browser)


@contextmanager
def _progress_bars() -> Iterator[None]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    console = Console(stderr=True, markup=False, highlight=False)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    bars = Progress(*columns, console=console, disable=not console.is_terminal)

    class Bars(Watcher):
        def begin(self, title: str) -> None:
            self.finish()
            self.bar, self.total = bars.add_task(title, total=None), 0

        def finish(self) -> None:
            if bars.tasks:
                bars.update(self.bar, total=1, completed=1)

        def expect(self, amount: int) -> None:
            # One more than is known of, since a stage may go on to expect more.
            self.total += amount
            bars.update(self.bar, total=self.total + 1)

        def advance(self, amount: int) -> None:
            bars.advance(self.bar, amount)

        def announce(self, message: str) -> None:
            console.print(message, soft_wrap=True)

    watcher = Bars()
    with bars, watching(watcher):
        yield
        watcher.finish()


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # names that the console cannot show
    gc.set_threshold(50_000)  # libraries and tables are millions of objects that stay
    try:
        app(prog_name="ecofrontier")
    except DataError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    finally:
        gc.freeze()  # or Python spends a second on looking for garbage as it ends
