"""BLEU, chrF, ROUGE, METEOR and the edit rates."""
