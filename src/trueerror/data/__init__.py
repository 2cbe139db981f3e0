"""From a call's arguments to columns with roles, and the checked rows made of them."""
