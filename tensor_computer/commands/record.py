"""`python -m tensor_computer record PAGE OUT [--field KEY=VALUE]... [--seed N]`."""

from argparse import ArgumentParser, Namespace

from tensor_computer.commands.options import add_force, count
from tensor_computer.commands.replay import add_fields, fields_of
from train_harness.errors import UserError
from train_harness.outputs import check_output, write_output


def configure(parser: ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("page", metavar="PAGE", help="a local HTML file, or the name of a task")
    parser.add_argument("out", metavar="OUT", help="the demonstration to write, such as ada.json")
    add_fields(parser)
    parser.add_argument("--seed", metavar="N", type=count, help="the episode, of a page that makes up its own")
    add_force(parser)


def main(options: Namespace) -> int:
    """Open the page in a window, and write down what is done there."""
    from tensor_computer.agents.gui.demonstrations import record
    from tensor_computer.agents.gui.tab import Episode, Tab, training_episode
    from tensor_computer.agents.gui.tasks import find_task

    task, fields = find_task(options.page), fields_of(options)
    is_plain = options.seed is None and task.reference != task.name
    if fields and not is_plain:
        raise UserError("This page makes up its own request, so it takes no --field.")
    check_output(options.out, [task.path], options.force)
    with Tab(visible=True) as tab:
        tab.start(task, Episode(fields=fields) if is_plain else training_episode(options.seed or 0, 0))
        print(
            f"{tab.page.request}\nDo the task in the window. Then close it, or press Ctrl-C here.".lstrip(), flush=True
        )
        demonstration = record(tab)
    if not demonstration.moves:
        raise UserError("Nothing was done on the page, so nothing was written.")
    write_output(options.out, demonstration.text(), force=options.force)
    print(f"{len(demonstration.moves)} moves. Learn them with: tc-train job=gui 'demonstrations=[{options.out}]'")
    return 0
