"""The Python libraries that QGIS may lack: which they are, and installing them in the profile."""
