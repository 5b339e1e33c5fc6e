"""The result types that no lower package defines, one module for each module of `pumice.workspace`."""
