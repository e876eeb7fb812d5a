"""`python -m tensor_computer replay AGENT [--episodes N] [--seed N] [--field KEY=VALUE]... [--gif OUT]`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tensor_computer.commands.options import add_force, count
from train_harness.errors import UserError
from train_harness.outputs import check_output, write_output

MOST_FILMED = 10


def configure(parser: ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("agent", metavar="AGENT", help="one task's folder in a GUI run, such as RUN/login-user")
    parser.add_argument("--episodes", metavar="N", type=count, default=1, help="how many to play (default: 1)")
    parser.add_argument("--seed", metavar="N", type=count, default=0, help="the run's seed gives its held-out episodes")
    parser.add_argument("--gif", metavar="OUT", help=f"record the first {MOST_FILMED} episodes")
    add_fields(parser)
    add_force(parser)


def add_fields(parser: ArgumentParser) -> None:
    """Take the request for a plain page, for `fields_of`."""
    parser.add_argument("--field", metavar="KEY=VALUE", action="append", help="a part of the request, for a plain page")


def fields_of(options: Namespace) -> tuple[tuple[str, str], ...]:
    """The keys and values that were given."""
    fields = [text.partition("=") for text in options.field or ()]
    if not all(key and sign for key, sign, _ in fields) or len({key for key, _, _ in fields}) < len(fields):
        raise UserError("Give each field once, as --field KEY=VALUE.")
    return tuple((key, value) for key, _, value in fields)


def main(options: Namespace) -> int:
    """Play, and fail unless every episode is won. A plain page gives no reward, so its last text is printed."""
    from tensor_computer.agents.gui.agent import load_agent
    from tensor_computer.agents.gui.page import MAX_ACTIONS
    from tensor_computer.agents.gui.playing import Film, play
    from tensor_computer.agents.gui.tab import Episode, Tab, held_out_episode

    if not options.episodes:
        raise UserError("--episodes must be at least 1.")
    if options.gif:
        check_output(options.gif, [Path(options.agent, name) for name in ("agent.json", "program.asm")], options.force)
    agent, film, won = load_agent(options.agent), Film(), 0
    player, fields = agent.player(), fields_of(options)
    if sorted(dict(fields)) != sorted(agent.keys or ()):
        raise UserError(f"This agent takes {' '.join(f'--field {key}=…' for key in agent.keys or ()) or 'no --field'}.")
    plain = None if agent.keys is None else Episode(fields=tuple((key, dict(fields)[key]) for key in agent.keys))
    with Tab() as tab:
        for number in range(options.episodes):
            filmed = film if options.gif and number < MOST_FILMED else None
            episode = plain or held_out_episode(options.seed, number)
            outcome = play(player.play, tab, agent.task, episode, agent.sees, filmed)
            if plain and outcome.actions == MAX_ACTIONS:
                raise UserError(
                    f"The program was stopped at the limit of {MAX_ACTIONS} actions, and may not have ended."
                )
            won += bool(outcome.actions and not outcome.fault) if plain else outcome.won
            verdict = f"{outcome.actions} actions" if plain else "won " if outcome.won else "lost"
            print(f"{verdict}  {outcome.request}  {outcome.fault}".rstrip(), flush=True)
    if options.gif:
        write_output(options.gif, film.gif(), force=options.force)
    shown = "\n".join(element.text for element in tab.page.elements if element.kind == "text" and element.text)
    print(shown if plain else f"{won} of {options.episodes} won")
    return int(won < options.episodes)
