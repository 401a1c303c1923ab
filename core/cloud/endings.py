"""The endings of the files that are read. The dialogs read this, so it is light."""

LAS = ".las", ".laz"
PLY, PCD, VPC = ".ply", ".pcd", ".vpc"
TEXT = ".xyz", ".csv", ".txt", ".pts", ".tsv", ".asc", ".dat", ".xyzrgb"
