# The start of English Wikipedia in 2006.
_target_: umrnn.files.enwik9.load
path: null  # a copy, or any start of it; without one, what the window needs is downloaded once
offset: 0
length: 1024
url: https://mattmahoney.net/dc/enwik9.zip
