"""From the changes in a checkout to a pull request or a patch."""
