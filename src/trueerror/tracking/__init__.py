"""What goes on after one evaluation: a ledger of looks, a contest, and a model in use."""
