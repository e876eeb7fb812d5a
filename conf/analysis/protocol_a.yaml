# Protocol A alone. Each other file here names a function that is called with the `umrnn.study.Study`.
{}
