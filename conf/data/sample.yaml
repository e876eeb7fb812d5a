# 1,024 bytes in the style of a wiki, written for this project.
_target_: umrnn.files.text.sample
path: null  # naming a file is the same as data=file
offset: 0
length: null
