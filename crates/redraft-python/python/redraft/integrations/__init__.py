"""Adapters for agent frameworks. Each needs the extra of its name, and the core package imports none."""
