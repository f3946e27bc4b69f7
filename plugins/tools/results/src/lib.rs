//! Pages, searches and filters results that were too large to return.
