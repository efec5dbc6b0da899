"""The claims of the thesis and the bandit lab. Every module here is found by the runner."""
