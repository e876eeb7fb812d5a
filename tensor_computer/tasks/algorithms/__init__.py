"""The classical algorithms, and the smaller tasks that lead up to each. Step budgets state their complexity."""
