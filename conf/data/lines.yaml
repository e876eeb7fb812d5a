# Text with one sequence a line, each read from a fresh state.
_target_: umrnn.files.lines.load
path: ???
offset: 0  # lines to skip
length: null  # and to read; null is all
start: auto  # the symbol read before each line; auto takes the one that suits the model, and null none
end: auto  # the symbol predicted after each line
