"""The demo's support agent, its shop, and the scripted model that it runs on until a key is set."""
