"""The custom forms of each dialect: a reader and a printer, side by side, for each rule in grammar/."""
