"""One folder for each task: what its rows mean, its metrics, baselines and checks."""
