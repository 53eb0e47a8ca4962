/* Ensue: the rules of a game. What changed, what ensues from it, and in which order. */
#ifndef ENSUE_H
#define ENSUE_H

#include "ensue/actions.h"
#include "ensue/base.h"
#include "ensue/cells.h"
#include "ensue/changes.h"
#include "ensue/choices.h"
#include "ensue/clock.h"
#include "ensue/entities.h"
#include "ensue/history.h"
#include "ensue/query.h"
#include "ensue/recordings.h"
#include "ensue/rulebook.h"
#include "ensue/rules.h"
#include "ensue/saves.h"
#include "ensue/stages.h"
#include "ensue/types.h"
#include "ensue/values.h"
#include "ensue/views.h"
#include "ensue/why.h"
#include "ensue/world.h"

#endif
