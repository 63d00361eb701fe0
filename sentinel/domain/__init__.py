"""The frozen types that every layer shares. They hold data and no behaviour that needs I/O."""
