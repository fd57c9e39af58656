"""The parts of the table reader: text and workbooks become a `Sheet`, and a sheet becomes batches."""
