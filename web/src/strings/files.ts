import { translated } from './translated';

export const words = translated(
  {
    allFiles: 'All files',
    binary: 'This file is not text',
    view: 'View',
    preview: 'Preview',
    source: 'Source',
  },
  {
    allFiles: '全部文件',
    binary: '这不是文本文件',
    view: '视图',
    preview: '预览',
    source: '源码',
  },
);
