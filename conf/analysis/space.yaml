# Score an event space of your own: can it be read from the state, and does setting it there work?
space:
  _target_: extraction.language.proposal.Space
  regex: null  # an event for each of its groups, or else for its matches, and one for all other symbols
  labels: null  # or a file with the label of each input, one a line
  name: space
