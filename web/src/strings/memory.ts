import { translated } from './translated';

export const words = translated(
  {
    file: 'File',
    files: {
      'MEMORY.md': 'Facts that the agent has learnt. It reads them before every message.',
      'USER.md': 'What the agent knows about you. It reads this before every message.',
      'HISTORY.md': 'A dated log, which the agent only searches.',
    } as Partial<Record<string, string>>,
    empty: 'Nothing yet',
    search: 'Search the memory',
    hits: 'Matches',
    held: 'Held back',
    heldHelp: 'These read like instructions that were slipped to the agent. It does not see them unless you keep them.',
    drop: 'Drop',
    accept: 'Keep',
    overtaken:
      'This file has changed since you began to edit it, and now reads as below. Copy what you want to keep into your text.',
    overwrite: 'Replace it with my text',
  },
  {
    file: '文件',
    files: {
      'MEMORY.md': '智能体了解到的事实。它在处理每条消息前都会读到。',
      'USER.md': '智能体对你的了解。它在处理每条消息前都会读到。',
      'HISTORY.md': '按日期记录的日志，智能体只在搜索时读到。',
    },
    empty: '还没有内容',
    search: '搜索记忆',
    hits: '匹配项',
    held: '暂未写入',
    heldHelp: '这些内容像是被人暗中植入的指令。除非你选择保留，否则智能体不会看到它们。',
    drop: '丢弃',
    accept: '保留',
    overtaken: '在你开始编辑后，此文件已被更改，现在的内容如下。请把要保留的部分复制到你的文本中。',
    overwrite: '用我的文本替换',
  },
);
