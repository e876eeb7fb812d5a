# Population-based training, of the gradients' rows and of the search's chains.
_target_: tensor_computer.learn.paper.evolution.Evolution
members: 16  # in place of gradients.restarts and learn.search.chains
exploit: 0.2  # the share of members that a generation replaces, by copies of as many of the best
mutation: 0.25  # a copy's numeric settings are multiplied or divided by 1 plus this
rounds: 4  # of search in a generation. A round of gradients has ten generations.
