"""`python -m tensor_computer replay AGENT [--episodes N] [--seed N] [--gif OUT]`."""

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
    add_force(parser)


def main(options: Namespace) -> int:
    """Play, and fail unless every episode is won."""
    from tensor_computer.agents.gui.agent import load_agent
    from tensor_computer.agents.gui.playing import Film, play
    from tensor_computer.agents.gui.tab import Tab, held_out_episode

    if not options.episodes:
        raise UserError("--episodes must be at least 1.")
    if options.gif:
        check_output(options.gif, [Path(options.agent, name) for name in ("agent.json", "program.asm")], options.force)
    agent, film, won = load_agent(options.agent), Film(), 0
    player = agent.player()
    with Tab() as tab:
        for number in range(options.episodes):
            filmed = film if options.gif and number < MOST_FILMED else None
            outcome = play(player.play, tab, agent.task, held_out_episode(options.seed, number), agent.sees, filmed)
            won += outcome.won
            print(f"{'won ' if outcome.won else 'lost'}  {outcome.request}  {outcome.fault}".rstrip(), flush=True)
    if options.gif:
        write_output(options.gif, film.gif(), force=options.force)
    print(f"{won} of {options.episodes} won")
    return int(won < options.episodes)
