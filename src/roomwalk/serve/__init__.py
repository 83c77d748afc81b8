"""An agent over HTTP, and the live page."""
