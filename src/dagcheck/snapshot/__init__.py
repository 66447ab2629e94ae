"""What importing one DAG file yields, as immutable data. Rules, graphs and policies read nothing else."""
