"""A saved `gui_llm` agent on wordings that MiniWoB++ does not have: `python -m benchmarks.gui_wordings AGENT`.

The wordings were written by a language model, after the agent was final.
"""

import json
import sys

from tensor_computer.agents.gui.agent import load_agent
from tensor_computer.agents.gui.playing import play
from tensor_computer.agents.gui.tab import Tab, held_out_episode

WORDINGS = (  # NAME sent the email, and DEST is to get it
    "Pass NAME's message along to DEST.",
    "Could DEST get a copy of what NAME sent me?",
    "I got a note from NAME that DEST should see, so forward it.",
    "Share the email from NAME with DEST.",
    "fwd the mail from NAME to DEST",
    "Make sure DEST receives NAME's email.",
    "Open the message NAME wrote and relay it to DEST.",
    "DEST asked for the email from NAME. Please send it over.",
    "There is an email from NAME in my inbox; forward it to DEST.",
    "Kindly redirect NAME's letter to DEST.",
    "Get the message from NAME over to DEST as soon as possible.",
    "To DEST, forward the email sent by NAME.",
    "Would you mind sending DEST the message I received from NAME?",
    "NAME emailed me earlier. Forward that to DEST.",
    "Take what NAME sent and mail it to DEST.",
    "Let DEST have the email that came from NAME.",
    "The one from NAME should go to DEST.",
    "Dig up NAME's email for me and forward it on to DEST, thanks.",
    "Shoot DEST a copy of NAME's email.",
    "I would like the message by NAME to be forwarded to DEST.",
)


def main() -> None:
    """Play one episode of each wording."""
    agent, won = load_agent(sys.argv[1]), 0
    player = agent.player()
    with Tab() as tab:
        for number, wording in enumerate(WORDINGS):
            tab.start(agent.task, episode := held_out_episode(0, number))
            assert tab.browser
            tab.browser.evaluate(f"TEMPLATES.forward.test = [{json.dumps(wording)}]")
            outcome = play(player.play, tab, agent.task, episode, agent.sees)
            won += outcome.won
            print("won " if outcome.won else "lost", outcome.request, flush=True)
    print(f"{won} of {len(WORDINGS)} won")


if __name__ == "__main__":
    main()
