# Protocol A alone. Each other file here names a `umrnn.study.Analysis`.
{}
