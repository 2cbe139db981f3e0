"""The logs of lm-evaluation-harness and Inspect, read without either."""
