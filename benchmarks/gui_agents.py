"""Saved GUI programs beside an agent that asks a language model at every step, on the same held-out episodes.

python -m benchmarks.gui_agents RUN/click-button RUN/login-user [--episodes 100] [--model NAME]
"""

import argparse
from collections.abc import Sequence

from benchmarks.baselines.asking_agent import AskingAgent, Demonstration
from benchmarks.timing import print_table
from tensor_computer.agents.gui.agent import Agent, load_agent, scores_of
from tensor_computer.agents.gui.playing import Outcome, play
from tensor_computer.agents.gui.tab import Tab, held_out_episode, training_episode

DEMONSTRATIONS = 3
MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct@a10cc1512eabd3dde888204e902eca88bddb4951"
HEADER = ("Task", "Program won", "Model won", "Program, ms", "Model, ms", "Ratio", "Browser, ms")


def per_action(outcomes: Sequence[Outcome], figure: str) -> float:
    """One of the outcomes' times, in milliseconds for each action."""
    return 1000 * sum(getattr(outcome, figure) for outcome in outcomes) / sum(outcome.actions for outcome in outcomes)


def compare(tab: Tab, agent: Agent, model: str, episodes: int) -> tuple[object, ...]:
    """A row of the table. The model may take twice the program's actions, and two more."""
    player, demonstrations = agent.player(), ""
    for number in range(DEMONSTRATIONS):
        tab.start(agent.task, training_episode(0, number))
        player.play(demonstration := Demonstration(tab))
        demonstrations += demonstration.transcript
    asker = AskingAgent(scores_of(model), demonstrations)
    play(asker.play, tab, agent.task, training_episode(0, DEMONSTRATIONS), "elements")  # reads the prompt, untimed
    ours, theirs = [], []
    for episode in (held_out_episode(0, number) for number in range(episodes)):
        ours.append(play(player.play, tab, agent.task, episode, agent.sees))
        asker.limit = 2 * ours[-1].actions + 2
        theirs.append(play(asker.play, tab, agent.task, episode, "elements"))
    wins = (f"{sum(outcome.won for outcome in outcomes)} of {episodes}" for outcomes in (ours, theirs))
    program, asking = per_action(ours, "agent_seconds"), per_action(theirs, "agent_seconds")
    return agent.task.name, *wins, program, asking, asking / program, per_action(ours, "browser_seconds")


def main() -> None:
    """Print a row as each task ends, and then the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agents", nargs="+", metavar="AGENT", help="folders of agents that see elements")
    parser.add_argument("--episodes", type=int, default=100)
    parser.add_argument("--model", default=MODEL)
    options, rows = parser.parse_args(), []
    with Tab() as tab:
        for folder in options.agents:
            rows.append(compare(tab, load_agent(folder), options.model, options.episodes))
            print(*rows[-1], flush=True)
    print_table("For each action: the agent's CPU time, and the browser's wall time", HEADER, rows)


if __name__ == "__main__":
    main()
