"""The experiments and figures of the two publications, as `docs/claims.md` reports them."""
