// The groups of an ann_reduction that one call takes.
#pragma once
#include "kernel.h"

typedef struct {
  int64_t begin, end;
} groups;

INLINE groups groups_of(const ann_task *task) {
  const ann_reduction *p = task->parameters;
  return (groups){task->first_column * p->column_groups, MIN(task->end_column * p->column_groups, p->groups)};
}
