"""The features and columns that a user chooses among. The dialogs read this, so it is light."""

PAPER = ("DeltaH", "Verticality", "ThirdEigenvalue", "RedRatio", "GreenRatio")
COLOUR = ("RedRatio", "GreenRatio", "BlueRatio", "Brightness")
LOCAL = (
    *PAPER,
    *("BlueRatio", "Brightness", "FirstEigenvalue", "SecondEigenvalue", "EigenvalueSum"),
    *("Linearity", "Planarity", "Sphericity", "Anisotropy", "Omnivariance", "Eigenentropy"),
    *("SurfaceVariation", "Roughness", "NeighbourCount", "HeightDeviation", "HeightAboveMean"),
)
HEIGHT_ABOVE_GROUND = "HeightAboveGround"
PAPER_RADIUS = 3.0  # metres
RADIUS_BOUNDS = 0.01, 50.0

CLUSTER_COLUMNS = ("X", "Y", "Z", "Red", "Green", "Blue", "Intensity")
CLUSTER_METHODS = ("k-means", "DBSCAN")
CLUSTER_READINGS = ("loadings", "scores")
USUAL_CLUSTERS, MOST_CLUSTERS = 100, 5000
USUAL_SAMPLE, LARGEST_SAMPLE = 10_000, 1_000_000
DBSCAN_MIN_POINTS = 10
