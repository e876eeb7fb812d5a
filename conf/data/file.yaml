# A file's bytes, as they are.
_target_: umrnn.files.text.file
path: ???
offset: 0
length: null  # to the end
