"""How good is this model really, and is it better than that one?"""
