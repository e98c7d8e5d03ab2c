"""SAC, TD3 and DDPG. `actor_critic` holds the update that they share."""
