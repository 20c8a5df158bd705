"""The demo's browsing agent, and the supplier's site on which it orders."""
