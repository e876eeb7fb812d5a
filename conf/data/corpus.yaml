# A large text: the whole of a file or, without one, the first megabyte of enwik9, downloaded once.
_target_: umrnn.files.corpus.load
path: null
offset: 0
length: null
