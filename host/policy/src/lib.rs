//! What an agent may do: the policy file, and the guards that apply it.
