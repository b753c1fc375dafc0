"""The 3D space-time view: `feed` fetches new events, `renderer` draws them, `pane` shows them."""
