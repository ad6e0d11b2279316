"""The steps of marking a class or one submission, from its files to its reports."""
