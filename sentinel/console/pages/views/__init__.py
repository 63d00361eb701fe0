"""Pure functions from the store's types to what a template shows. None of them makes markup."""
